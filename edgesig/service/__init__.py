"""Policy, the request state machine and the daemon around them."""
