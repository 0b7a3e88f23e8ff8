"""Back-translation for machine translation."""
