"""Objects, their presence, identity and relations."""
