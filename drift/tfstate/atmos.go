package tfstate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"

	"terrantula/config/value"
)

// AtmosCommand prints what ReadAtmos reads. Without the last flag, Atmos would fetch secrets and outputs.
const AtmosCommand = "atmos describe stacks --format json --process-functions=false"

// NotAtmosOutput returns the error for input that is not what AtmosCommand prints.
func NotAtmosOutput(problem string) error {
	return fmt.Errorf("%s; use `%s | terrantula import-atmos -`, or save that output in a file", problem, AtmosCommand)
}

var errStateAsStacks = errors.New("this is a Terraform state or plan, not Atmos stacks; " +
	`use import-terraform, or a drift source without type = "atmos"`)

// ReadAtmos streams the output of AtmosCommand as Read does a state. Each Terraform component of each stack is an
// instance, unless it is abstract or disabled. Its attributes are its variables.
func ReadAtmos(r io.Reader, visit func(*Instance) error) (Header, error) {
	text, err := openText(r)
	if err != nil {
		return Header{}, err
	}
	stacks := atmosReader{reader: reader{stream: stream{jsontext.NewDecoder(text)}, visit: visit}}
	err = stacks.readStacks()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	_, isInputError := errors.AsType[inputError](err)
	switch {
	case stacks.visitErr != nil:
		return Header{}, stacks.visitErr
	case isInputError:
		return Header{}, explainSyntax(err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return Header{}, NotAtmosOutput("the JSON is cut off, as when Atmos fails part of the way")
	case errors.Is(err, io.EOF):
		return Header{}, NotAtmosOutput("it is empty, as when Atmos fails")
	case isSyntax:
		return Header{}, NotAtmosOutput(fmt.Sprintf(
			"it is not valid JSON at byte %d (a stack's own YAML is not read, and neither is a log line)", syntax.ByteOffset))
	case err != nil:
		return Header{}, err
	case !stacks.hasComponents: // taking it as empty would make every entity look missing
		return Header{}, NotAtmosOutput(`it has no stack with "components"`)
	}
	if err := stacks.expectEnd(text); err != nil {
		return Header{}, err
	}
	return Header{}, stacks.emitOutputs(nil)
}

type atmosReader struct {
	reader
	hasComponents bool
}

// members reads an object, or null. The callback must read the member's value.
func (r *atmosReader) members(what string, read func(key string) error) error {
	if kind := r.PeekKind(); kind != '{' && kind != 'n' {
		if _, err := r.ReadToken(); err != nil {
			return err
		}
		return NotAtmosOutput(what + " is not an object")
	}
	return r.eachMember(what, read)
}

// member reads one member of an object, and skips the others.
func (r *atmosReader) member(what, wanted string, read func() error) error {
	return r.members(what, func(key string) error {
		if key != wanted {
			return r.SkipValue()
		}
		return read()
	})
}

func (r *atmosReader) readStacks() error {
	return r.members("the document", func(stack string) error {
		if (stack == "version" || stack == "format_version") && r.PeekKind() != '{' {
			return errStateAsStacks
		}
		return r.member("a stack", "components", func() error {
			r.hasComponents = true
			return r.member(`a stack's "components"`, "terraform", func() error {
				return r.members(`a stack's "terraform"`, func(name string) error {
					return r.readComponent(value.Normalize(stack), value.Normalize(name))
				})
			})
		})
	})
}

func (r *atmosReader) readComponent(stack, name string) error {
	component, err := r.readNode()
	if err != nil {
		return err
	}
	metadata, vars := component.get("metadata"), component.get("vars")
	if !component.isOrNull('{') || !metadata.isOrNull('{') || !vars.isOrNull('{') {
		return NotAtmosOutput(`a component, its "metadata" or its "vars" is not an object`)
	}
	if bytes.Equal(metadata.get("type").text(), []byte("abstract")) || metadata.get("enabled").kind() == 'f' {
		return nil
	}
	label := cmp.Or(string(component.get("component").text()), string(metadata.get("component").text()), name)
	address := stack + "/" + name
	if stack == "" || name == "" || strings.ContainsFunc(address+label, unicode.IsControl) {
		return NotAtmosOutput("the name of a stack or component is empty, or has a control character")
	}
	res := &resource{mode: tfjson.ManagedResourceMode, typeName: value.Normalize(label), name: name, local: address}
	r.instance = Instance{
		Address: address, Type: res.typeName, Name: name, Key: value.Text(stack),
		resource: res, content: content{format: showFormat, attributes: vars}, fields: r.instance.fields[:0],
	}
	r.visitErr = r.visit(&r.instance)
	return r.visitErr
}
