package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"terrantula/command/server/access"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner"
)

const (
	maxUpload = 16 << 20
	// maxImportForm leaves room for an upload that comes back twice: as text, and sealed in base64.
	maxImportForm = 3 * maxUpload
	pastedName    = "the pasted text"
	// previewedField is the form field that carries the upload from the preview to the apply. It is encrypted,
	// because the upload may contain credentials that the plan hides.
	previewedField = "previewed"
)

var errUploadTooLarge = kinds.Refuse(kinds.Malformed,
	`the limit for an import here is 16 MiB; split it, or use "terrantula apply"`)

type importPage struct {
	MayApply      bool
	Pasted        string // to be edited again
	MayHoldSecret bool   // it may hold a secret, so Pasted is ""
	Problem       string
	Plan          *shownPlan
	// The apply form sends these back, so that the server keeps no state and applies exactly what it showed.
	Name, Previewed, Digest string
}

func (v *visit) importPage() importPage {
	return importPage{MayApply: v.frame.MayApply()}
}

func showImport(v *visit) error { return v.render("import", "Import", v.importPage()) }

// upload is a blueprint that came with a form.
type upload struct {
	name    string
	content []byte
	// isEdited means that Apply was pressed, but that the form's text or file is no longer the one that was previewed.
	isEdited bool
}

// editable returns the text that goes back into the form.
func (u upload) editable() string {
	if u.name != pastedName || config.MayHoldSecret(u.content) {
		return ""
	}
	return string(u.content)
}

func (v *visit) readUpload() (upload, error) {
	if err := v.readForm(maxImportForm); errors.Is(err, errFormTooLarge) {
		return upload{}, errUploadTooLarge
	} else if err != nil {
		return upload{}, err
	}
	u, err := v.readInput()
	if err == nil && v.PostForm.Has(previewedField) && v.PostForm.Get("do") != "preview" {
		previewed := upload{name: cmp.Or(v.PostForm.Get("name"), pastedName)}
		previewed.content, err = v.dashboard.unseal(previewedField, v.PostForm.Get(previewedField))
		// A browser sends every line break as CRLF.
		lines := func(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
		u.isEdited = u.name != pastedName ||
			v.PostForm.Has("text") && lines(string(u.content)) != lines(previewed.editable())
		if !u.isEdited {
			u = previewed
		}
	}
	u.name = words.Clip(words.Visible(u.name), 200)
	if err != nil {
		return u, kinds.Refuse(kinds.Malformed, "the form is damaged; preview the import again")
	} else if len(u.content) > maxUpload {
		return u, errUploadTooLarge
	}
	return u, nil
}

// readInput returns the form's file, or its text if no file was chosen.
func (v *visit) readInput() (upload, error) {
	if file, header, err := v.FormFile("file"); err == nil {
		defer file.Close()
		content, err := io.ReadAll(file)
		return upload{name: header.Filename, content: content}, err
	}
	return upload{name: pastedName, content: []byte(v.PostForm.Get("text"))}, nil
}

func submitImport(v *visit) error {
	u, err := v.readUpload()
	if err != nil {
		return err
	}
	page := v.importPage()
	if u.name == pastedName && strings.TrimSpace(string(u.content)) == "" {
		v.status = http.StatusBadRequest
		page.Problem = "There is nothing to import. Paste YAML or JSON, or choose a file."
		return v.render("import", "Import", page)
	}
	request, files := config.ParseUpload(v.Context(), u.name, u.content)
	request.Atomic = true
	digest := v.PostForm.Get("digest")
	if u.isEdited {
		v.status = http.StatusConflict
		page.Problem = "Nothing was written: the input was changed after the preview. This is its new plan."
	} else if digest != "" && v.PostForm.Get("do") != "preview" && !request.Findings.Has(kinds.Error) {
		if err := access.MayWrite(v.token); err != nil {
			return err
		}
		approved := *request
		approved.Digest = digest
		approved.Force = v.PostForm.Get("force") == "yes"
		result, err := v.catalog.Apply(v.Context(), &approved)
		if err != nil {
			return err
		} else if result.Applied {
			return v.finishImport(result)
		}
		v.status = http.StatusConflict
		page.Problem = whyNotApplied(result)
	}
	plan := planner.Rejected(request, true)
	request.DryRun = true
	if !request.Findings.Has(kinds.Error) {
		if plan, err = v.catalog.Apply(v.Context(), request); err != nil {
			return err
		}
	}
	page.Name = u.name
	page.Plan = v.showPlan(plan, files)
	if plan.HasErrors() {
		v.status = http.StatusUnprocessableEntity
	} else if len(plan.Changes) > 0 {
		page.Digest = plan.Digest()
		if page.Previewed, err = v.dashboard.seal(previewedField, u.content); err != nil {
			return err
		}
	}
	page.Pasted = u.editable()
	page.MayHoldSecret = u.name == pastedName && page.Pasted == ""
	return v.render("import", "Import", page)
}

func hasFinding(plan *planner.Plan, code kinds.Code) bool {
	return slices.ContainsFunc(plan.Findings, func(f kinds.Finding) bool { return f.Code == code })
}

func whyNotApplied(result *planner.Plan) string {
	if hasFinding(result, kinds.CodeForceRequired) && !hasFinding(result, kinds.CodeStalePlan) {
		return "Nothing was written: this plan has destructive edits, and they were not allowed."
	}
	return "Nothing was written: the catalog has changed since the preview. This is the plan as it stands now."
}

func (v *visit) finishImport(result *planner.Plan) error {
	counts := planner.Count(result.Changes)
	return v.finish(notice{
		Headline: fmt.Sprintf("Applied: %s added, %s changed, %s destroyed.",
			number(counts.Add), number(counts.Change), number(counts.Destroy)),
	}, fmt.Sprint("revision?number=", result.Revision))
}
