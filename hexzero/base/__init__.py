"""What everything uses: errors, seeds and files."""
