-- One row per family and backend with an incident, muted ones too.
from internal.queue('internal.all_time', null);
