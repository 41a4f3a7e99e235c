"""The messages that Gecko's parts send to each other. Their field names are released, and stay."""
