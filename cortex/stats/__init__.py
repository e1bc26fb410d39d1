"""Bootstrap intervals, and verdicts on claims."""
