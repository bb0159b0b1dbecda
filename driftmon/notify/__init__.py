"""Getting alerts to people: the outbox, delivery and receivers."""
