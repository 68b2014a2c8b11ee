-- The rows of internal.unread_stretches. Every statement about jobs reads them, and they take 7 ms to plan.
create view internal.missing_passes as from internal.unread_stretches;
