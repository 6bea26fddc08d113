"""What every part needs: files as people save them, importing late, and where the course folder is."""
