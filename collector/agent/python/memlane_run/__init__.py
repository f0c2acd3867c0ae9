"""Runs a command under the Memlane agent and completes the logs that it leaves."""
