"""What the viewer and `serve` share: who may connect, and how."""

TOKEN_VARIABLE = "SPOTTER_TOKEN"
