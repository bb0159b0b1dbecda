"""What the commands print. These import freely, so a command imports its view only once it runs."""
