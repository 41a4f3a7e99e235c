"""Measurements for reports. They follow the same paths as the rules, and take no heed of cooldowns."""
