"""TheEyeTribe's TCP API."""
