// Package noise knows which changes to a resource's attributes mean nothing: a provider's bookkeeping, tags that are
// stored twice, and the layout of a document in text. Each rule is narrow, because hiding a real change is worse than
// a false alarm. The knowledge is in the tables of this file, one fact to a row.
package noise

// row is one fact about an attribute.
type row struct {
	// types is a pattern for the resource types that it holds for, in which * stands for any text.
	types string
	// name is the attribute's, at any depth. With "PARENT/" before it, it holds only in that block.
	name   string
	reason string
}

// bookkeeping lists the attributes that change although nobody changed anything that matters.
var bookkeeping = []row{
	{"*", "etag", "changes at every write, and for GitHub with the token that reads it"},
	{"*", "last_modified", "the time of the last write"},
	{"*", "creation_timestamp", "the time of creation"},
	{"*", "resource_version", "a counter of writes"},

	{"aws_*", "create_date", "the time of creation"},
	{"aws_*", "created_date", "the time of creation"},
	{"aws_*", "created_time", "the time of creation"},
	{"aws_*", "created_timestamp", "the time of creation"},
	{"aws_*", "creation_time", "the time of creation"},
	{"aws_*", "creation_date", "the time of creation"},
	{"aws_*", "last_modified_date", "the time of the last write"},
	{"aws_*", "last_modified_time", "the time of the last write"},
	{"aws_*", "last_updated_date", "the time of the last write"},
	{"aws_*", "last_updated_time", "the time of the last write"},
	{"aws_*", "last_updated_timestamp", "the time of the last write"},
	{"aws_*", "updated_at", "the time of the last write"},
	{"aws_*", "latest_restorable_time", "moves every few minutes while backups are on"},
	{"aws_cloudfront_distribution", "in_progress_validation_batches", "how many invalidations are running"},
	{"aws_iam_role", "role_last_used", "moves whenever the role is assumed"},
	{"aws_networkfirewall_*", "update_token", "guards against concurrent writes, and changes at each"},
	{"aws_subnet", "available_ip_address_count", "moves whenever something in the subnet starts or stops"},
	{"aws_efs_file_system", "size_in_bytes", "how much is stored"},
	{"aws_wafv2_*", "lock_token", "guards against concurrent writes, and changes at each"},

	{"google_*", "create_time", "the time of creation"},
	{"google_*", "creation_time", "the time of creation"},
	{"google_*", "update_time", "the time of the last write"},
	{"google_*", "last_modified_time", "the time of the last write"},
	{"google_compute_*", "fingerprint", "guards against concurrent writes, and changes at each"},
	{"google_*", "label_fingerprint", "follows the labels, which are compared"},
	{"google_*", "metadata_fingerprint", "follows the metadata, which is compared"},
	{"google_*", "tags_fingerprint", "follows the tags, which are compared"},
	{"google_monitoring_alert_policy", "creation_record", "who created it, and when"},
	{"google_sql_database_instance", "settings/version", "a counter of writes to the settings, which are compared"},
	{"google_bigquery_table", "num_rows", "how much is stored"},
	{"google_bigquery_table", "num_bytes", "how much is stored"},
	{"google_bigquery_table", "num_long_term_bytes", "how much is stored"},

	{"azurerm_*", "creation_time", "the time of creation"},
	{"azurerm_*", "last_updated_time", "the time of the last write"},
	{"azurerm_*", "last_modified_time", "the time of the last write"},

	{"kubernetes_*", "metadata/generation", "a counter of changes to the spec, which is compared"},
	{"kubernetes_manifest", "metadata/resourceVersion", "a counter of writes"},
	{"kubernetes_manifest", "metadata/creationTimestamp", "the time of creation"},
	{"kubernetes_manifest", "metadata/managedFields", "which controller last wrote each field"},

	{"helm_release", "metadata/revision", "a counter of upgrades"},
	{"helm_release", "metadata/first_deployed", "the time of creation"},
	{"helm_release", "metadata/last_deployed", "the time of the last upgrade"},

	{"github_*", "created_at", "the time of creation"},
	{"github_*", "updated_at", "the time of the last write"},
}

// content lists the exceptions to bookkeeping: attributes that are the only sign of a real change.
var content = []row{
	{"*_object", "etag", "a hash of the object's bytes"},
	{"*_object_v1", "etag", "a hash of the object's bytes, at OpenStack"},
	{"aws_sagemaker_*", "etag", "pins the bytes of a model's data"},
	{"aws_s3_object_copy", "etag", "a hash of the object's bytes"},
	{"github_*_secret", "updated_at", "the only sign that someone has set another value"},
}

// userKeys lists the attributes whose keys the user chooses. Nothing under them is bookkeeping.
var userKeys = []row{
	{"*", "*tags", "tags"},
	{"*", "tags_all", "tags"},
	{"*", "*labels", "labels"},
	{"*", "*annotations", "annotations"},
	{"*", "data", "the entries of a config map or secret"},
	{"*", "binary_data", "the entries of a config map or secret"},
	{"*", "*variables", "environment or template variables"},
	{"*", "env", "environment variables"},
	{"*", "app_settings", "environment variables"},
	{"*", "*parameters", "the parameters of a stack, job or class"},
	{"*", "*headers", "HTTP headers"},
	{"*", "triggers*", "any values that should cause a replacement"},
	{"*", "*selector", "labels to select by"},
	{"*", "custom_metadata", "a secret's or object's own metadata"},
	{"*", "keepers", "any values that should cause a replacement"},
	{"aws_s3_*", "metadata", "an object's own metadata"},
	{"aws_cloudformation_*", "outputs", "the outputs of a stack"},
	{"azapi_*", "body", "a request as the user wrote it"},
	{"external", "result", "whatever a program prints"},
	{"azurerm_*", "metadata", "the metadata of a blob, container or share"},
	{"google_compute_*", "metadata", "the metadata of an instance or project"},
	{"google_container_*", "metadata", "the metadata of a cluster's nodes"},
	{"google_storage_*", "metadata", "an object's own metadata"},
	{"kubernetes_manifest", "manifest", "the manifest as the user wrote it"},
	{"kubernetes_manifest", "spec", "a custom resource can have any keys"},
	{"terraform_data", "input", "any value"},
	{"terraform_data", "output", "any value"},
	{"terraform_remote_state", "outputs", "the outputs of another state"},
	{"output", "*", "a state's root outputs"},
}

// Merged says that a provider repeats the user's own tags or labels in another attribute, together with defaults.
type Merged struct{ All, Own string }

// MergedAttributes lists those pairs.
var MergedAttributes = []Merged{
	{"tags_all", "tags"},                     // AWS adds the provider's default_tags
	{"terraform_labels", "labels"},           // Google adds the provider's default_labels
	{"effective_labels", "labels"},           // and here also what other clients have set
	{"terraform_labels", "resource_labels"},  // a GKE cluster's name for its labels
	{"effective_labels", "resource_labels"},  // likewise
	{"effective_annotations", "annotations"}, // Google adds what other clients have set
}
