"""Who is who: groups, matches and the meaning of decisions. Knows no database."""
