"""Copies of many arrays into one."""
