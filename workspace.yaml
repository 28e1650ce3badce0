load_from:
  - python_module:
      module_name: enhancer_assets.definitions
      location_name: enhancer_assets.definitions
