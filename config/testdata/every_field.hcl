blueprint "fleet" { drift_interval_seconds = 15 * 60 }

removed { from = cell.old-pool }
removed { from = "secret.old" }

entity_type "Cluster" {
  display_name          = "Tenant cluster"
  description           = "Runs tenants in ${lower("Staging")}"
  labels                = { team = "platform" }
  prevent_destroy       = true
  states                = ["provisioning", "active"]
  initial_state         = "active"
  additional_properties = true
  applier               = action.Onboard
  sync_tracked          = true
  sync_freshness        = { max_age = "1h" }

  property "tier" {
    type        = "string"
    title       = "Tier"
    description = "What it costs"
    required    = true
    enum        = ["basic", "premium"]
    default     = "basic"
  }
  property "limits" {
    type = object({
      cpu   = number # cores
      "a b" = list(bool)
    })
  }
  property "nodes" { type = integer }

  rule "sized" {
    condition = terrantula.env != "prod" || self.properties.nodes >= 3
    message   = "${self.name} is too small."
    severity  = "warning"
  }

  metric "tenants" {
    unit              = "tenants"
    relationship_type = relationship_type.runs_on
    states            = ["active"]
  }
  metric "size" { property = "nodes" }
  metric "load" { source = { type = "prometheus", query_text = "up" } }
  constraint {
    metric = "tenants"
    max    = 50
  }
}

secret "token" { description = "Opens pull requests" }

cell "prod" {
  entity_type      = entity_type.Cluster
  placement_policy = "random"
  parent_cells     = [cell["all.regions"], "legacy"]
  constraint {
    metric    = "tenants"
    aggregate = "sum"
    max       = 500
  }
  membership {
    property = "tier"
    equals   = "premium"
  }
}

relationship_type "runs_on" {
  from        = entity_type.Tenant
  to          = "Cluster"
  cardinality = "many-to-one"
  states      = ["active", "removing"]
  property "cpu" { type = number }
  constraint {
    type     = "property-sum"
    property = "cpu"
    leq      = "{{ to.properties.nodes }}"
  }
}

action "Onboard" {
  entity_type = entity_type.Tenant
  scope       = "collection"
  timeout     = 1440
  depends_on  = [action.Prepare]
  env_overrides = {
    on_call = { api_url = "https://forge.example", my_key = 1, retry = { max_attempts = 9 } }
  }

  parameter "customer" { type = string }
  condition {
    field    = "entity.state"
    operator = "in"
    value    = ["active"]
  }
  recommendation "target" {
    cell    = cell.prod
    sort_by = "tenants"
    order   = "asc"
    where   = { sort_by = "kept" }
    my_key  = true
  }
  operation "create-entity" {
    name       = "{{ parameters.customer }}"
    properties = { on_success = "kept" }
    on_trigger = "pending"
    on_success = "active"
    on_failure = "failed"
    create_relationship {
      relationship_type = relationship_type.runs_on
      to                = "{{ recommendations.target.name }}"
      on_success        = "active"
    }
  }
  trigger "webhook" {
    url     = "https://hooks.example"
    headers = { api_url = "kept" }
    payload = { max_attempts = "kept" }
    retry   = { max_attempts = 5, initial_delay_ms = 10, my_key = 1 }
  }
}

action "Move" {
  entity_type   = entity_type.Tenant
  when          = self.state == "active"
  complete_when = "observed"

  operation "move-relationship" {
    relationship_type = relationship_type.runs_on
    to                = entity.Cluster.use1
  }
  trigger "noop" {}
}

entity "Cluster" "use1" {
  state           = "active"
  cells           = [cell.prod]
  properties      = { nodes = 3, display_name = "kept" }
  labels          = { team = "platform" }
  prevent_destroy = true
}

relationship "runs_on" {
  from       = entity.Tenant["a.b"]
  to         = "use1"
  state      = "removing"
  properties = { cpu = 0.5 }
  labels     = { by = "hand" }
}

drift_source "prod" {
  state = "prod.tfstate"
  map "aws_eks_cluster" {
    entity_type = entity_type.Cluster
    where       = try(self.tags.Fleet, "") == "prod"
    name        = "eks-${resource.name}"
    properties  = { tier = nonsensitive(self.tier) }
    ignore      = ["/tags/aws:*"]
    normalize   = { tier = lower(value) }
  }
}

drift_source "tenants" {
  state      = ["live/**/terraform.tfstate", "legacy/*.tfstate"]
  optional   = true
  scanned_by = "client"
  ignore     = ["/tags/Updated"]
  map "output" {
    entity_type = entity_type.Tenant
    for_each    = self.urls
    name        = "${state.matches[0]}-${each.key}"
    properties  = { url = each.value, source = state.location }
    relationship "runs_on" { to = state.outputs.clusters[each.key] }
  }
  map "data.aws_eks_cluster" { entity_type = entity_type.Cluster }
  map "*" {}
  notify "team" {
    url     = "{{ secrets.token }}"
    format  = "slack"
    on      = ["source-failed", "opened"]
    headers = { X-Key = "{{ secrets.token }}" }
    auth    = { token = "{{ secrets.token }}" }
    retry   = { max_attempts = 2 }
  }
}
