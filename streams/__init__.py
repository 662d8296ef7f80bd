"""Frames in, messages and video out, on asyncio."""
