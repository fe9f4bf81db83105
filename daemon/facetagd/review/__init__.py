"""What the owner looks at: contact sheets and STATUS.txt."""
