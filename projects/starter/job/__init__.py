"""What a nightly job needs besides its source. Nothing here depends on what is loaded."""
