"""Runs one MedFuzz attack, and tests its flip, through any implementation of `Models`.

Given the same replies, everything here makes the same calls in the same order, so an attack can
be replayed from its stored replies.
"""
