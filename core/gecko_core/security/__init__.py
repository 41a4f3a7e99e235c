"""How Gecko's parts identify each other, encrypt their traffic, and limit where they connect."""
