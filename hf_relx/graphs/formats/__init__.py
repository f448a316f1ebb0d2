"""One writer for each file format. They stream, since a graph library would need gigabytes for a million edges."""
