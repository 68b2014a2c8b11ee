-- One row per project that has a document.
select distinct project from stored.documents order by project;
