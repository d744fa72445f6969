"""From a language's text to its phones."""
