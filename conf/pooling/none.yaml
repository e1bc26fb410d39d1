over: none
