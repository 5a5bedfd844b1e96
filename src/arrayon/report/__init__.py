"""Pictures: static figures for papers, and the HTML report."""
