""".NET's resource files: .resx and .resw."""
