"""One scorecard for several encoders."""
