model: {provider: custom, default: scripted, base_url: "$url", api_key: none, context_length: 200000}
model_catalog: {enabled: false}
security: {tirith_enabled: false, allow_lazy_installs: false}
platform_toolsets: {cli: [file]}
kanban: {dispatch_interval_seconds: $tick, max_spawn: $slots}
