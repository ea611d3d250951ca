"""What lesson 18 measures with."""
