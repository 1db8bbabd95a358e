"""From a file to its headings and paragraphs, each with its line or page."""
