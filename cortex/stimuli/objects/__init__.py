"""Cars and the novel object classes."""
