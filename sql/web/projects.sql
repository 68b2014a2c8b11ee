-- One row per project, the one with the most jobs first.
from internal.projects order by jobs desc, project;
