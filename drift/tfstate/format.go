package tfstate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	tfjson "github.com/hashicorp/terraform-json"
)

var (
	errEmpty = errors.New("the state is empty: a write may be in progress; " +
		"try again when Terraform has finished")
	errCutOff = errors.New("the state's JSON is cut off: a write may be in progress; " +
		"try again when Terraform has finished")
	errTooLarge = errors.New("the limit for a state is 2 GiB; split it into smaller states")
	errNotState = errors.New("this is not a Terraform state; " +
		"use a state file, or the output of `tofu state pull` or `tofu show -json`; " +
		"for Atmos stacks, use import-atmos or -type atmos")
	errEncrypted      = errors.New("the state is encrypted; pipe in the output of `tofu state pull`, which decrypts it")
	errSOPS           = errors.New("the state is encrypted by SOPS; pipe in the output of `sops decrypt FILE`")
	errBackendPointer = errors.New("this is a backend pointer, which only says where the state is kept; " +
		"pipe in the output of `terraform state pull` or `tofu state pull`")
	errLegacy = errors.New("the state is older than Terraform 0.12; " +
		"upgrade it by running `terraform refresh` or `terraform apply` with Terraform 0.12 or 0.13")
	errPlan = errors.New("this is a plan in JSON, not a state; " +
		"use the output of `tofu show -json` without a plan file")
	errSchemas = errors.New("these are provider schemas, not a state; " +
		"use the output of `tofu state pull` or `tofu show -json`")
	errZip = errors.New("this is a zip archive, such as a saved plan, not a state; " +
		"use the output of `tofu state pull`")
	errGzip = errors.New("this is a gzip archive, not a state; decompress it first")

	errRawVersion = errors.New(`the state's "version" is not 4, the only raw format that is read; ` +
		"use the output of `tofu show -json`")
	errShowVersion = fmt.Errorf(`the state's "format_version" is not %s; use the output of `+"`tofu state pull`",
		tfjson.StateFormatVersionConstraints)
)

var (
	// "@level" starts each line of the log that `plan -json` prints.
	planKeys = []string{
		"planned_values", "resource_changes", "output_changes", "prior_state", "configuration", "@level",
	}
	showKeys  = []string{"format_version", "terraform_version", "values", "checks"}
	otherKeys = []string{"encryption_version", "backend", "remote", "modules", "provider_schemas", "sops"}
)

// sopsPrefix starts each value that SOPS has encrypted. Its own "sops" key comes at the end of the file.
const sopsPrefix = "ENC["

// document records the top-level keys of a file, from which its format is identified.
type document struct {
	version, formatVersion, lineage, serial node // nil if absent

	keys           map[string]bool // the keys seen, of those that distinguish formats
	hasNonShowKeys bool

	hasResources, hasLegacyResources, hasShownInstances bool
	skippedResources, skippedValues                     bool
}

func (d *document) recordKey(key string) {
	d.hasNonShowKeys = d.hasNonShowKeys || !slices.Contains(showKeys, key)
	if slices.Contains(planKeys, key) || slices.Contains(showKeys, key) || slices.Contains(otherKeys, key) {
		d.keys[key] = true
	}
}

func (d *document) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return d.keys[key] })
}

func (d *document) isVersion4() bool { return string(d.version) == "4" }

// identify returns the header of a state. For any other kind of file, it returns an error that says what the file is.
func (d *document) identify() (Header, error) {
	switch {
	case d.has("sops"):
		return Header{}, errSOPS
	case d.has("encryption_version"):
		return Header{}, errEncrypted
	case d.has("backend", "remote") && !d.hasResources && !d.hasLegacyResources && !d.has("values"):
		return Header{}, errBackendPointer
	case d.isVersion4():
		return d.rawHeader()
	case d.has("modules") && slices.Contains([]string{"1", "2", "3"}, string(d.version)):
		return Header{}, errLegacy
	case d.has(planKeys...):
		return Header{}, errPlan
	case d.has("provider_schemas"):
		return Header{}, errSchemas
	case d.version.kind() == '0' &&
		(d.lineage != nil || d.has("terraform_version") || d.skippedResources || d.hasResources):
		return Header{}, errRawVersion
	case d.version == nil && d.formatVersion != nil:
		return Header{}, d.checkShow()
	}
	return Header{}, errNotState
}

func (d *document) rawHeader() (header Header, err error) {
	switch {
	case d.hasShownInstances:
		return Header{}, errNotState
	case d.skippedResources:
		return Header{}, errors.New(`the state is malformed: "resources" is not a list`)
	case d.lineage != nil && d.lineage.kind() != '"':
		return Header{}, errors.New(`the state is malformed: "lineage" is not text`)
	}
	header.Lineage = string(d.lineage.text())
	if d.serial != nil {
		header.HasSerial = true
		if header.Serial, err = strconv.ParseUint(string(d.serial), 10, 64); err != nil {
			return Header{}, errors.New(`the state is malformed: "serial" is not a whole number from 0`)
		}
	}
	return header, nil
}

func (d *document) checkShow() error {
	// Other commands, such as `validate -json`, also print a format_version. Mistaking their output for an empty state
	// would mark every entity as missing.
	if d.hasResources || d.skippedValues || d.hasNonShowKeys && !d.has("values") {
		return errNotState
	}
	state := tfjson.State{FormatVersion: string(d.formatVersion.text())}
	if state.Validate() != nil {
		return errShowVersion
	}
	return nil
}
