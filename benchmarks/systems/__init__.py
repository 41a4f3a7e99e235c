"""The systems that are compared. Each is a program that takes a plan, and writes a journal."""
