over: viewpoint
