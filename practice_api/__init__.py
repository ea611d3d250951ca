"""An offline stand-in for Open Library and Open-Meteo. See docs/practice-api.md."""
