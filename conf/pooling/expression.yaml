over: expression
