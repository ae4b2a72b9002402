"""SplitBox: rules that are evaluated in private, by processors that each hold a share of them."""
