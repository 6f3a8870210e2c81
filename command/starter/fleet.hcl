# The types say what your fleet is made of.

entity_type "Cluster" {
  states = ["active", "draining"]

  property "region" {
    type     = string
    required = true
  }
  property "version" { type = string }

  metric "tenant-count" { relationship_type = relationship_type.runs_on }
  constraint {
    metric = "tenant-count"
    max    = 50
  }
}

entity_type "Tenant" {
  states = ["active", "suspended"]

  property "plan" {
    type    = string
    enum    = ["basic", "premium"]
    default = "basic"
  }
}

relationship_type "runs_on" {
  from        = entity_type.Tenant
  to          = entity_type.Cluster
  cardinality = "many-to-one"
}

# The fleet itself.

entity "Cluster" "use1" {
  properties = { region = "us-east-1", version = "1.30" }
}

entity "Tenant" "acme" {
  properties = { plan = "premium" }
}

relationship "runs_on" {
  from = entity.Tenant.acme
  to   = entity.Cluster.use1
}

# The Terraform state to compare it with. Point this at your own.

drift_source "example" {
  state = "example.tfstate"

  map "aws_eks_cluster" { entity_type = entity_type.Cluster }
}
