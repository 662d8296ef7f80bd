"""What a spotted page says and where: its text in view, the words at a point, its size and its pose."""
