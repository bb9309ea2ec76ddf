"""What do our agents load without being asked, and is that safe?"""
