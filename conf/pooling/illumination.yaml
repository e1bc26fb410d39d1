over: illumination
