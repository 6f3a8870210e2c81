package dashboard

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"sync"
)

// assetVersion is a hash of the assets. It is part of their URLs, so that a browser may cache them forever.
var assetVersion = sync.OnceValue(func() string {
	digest := sha256.New()
	paths, _ := fs.Glob(files, "assets/*") // the pattern is valid
	for _, file := range paths {
		content, _ := files.ReadFile(file) // it was just listed
		digest.Write(content)
	}
	return hex.EncodeToString(digest.Sum(nil)[:6])
})

// assetTypes is used instead of the system's MIME table, which may call a script plain text.
var assetTypes = map[string]string{
	".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

func serveAsset(w http.ResponseWriter, request *http.Request) {
	name := request.PathValue("name")
	content, err := files.ReadFile("assets/" + name)
	if err != nil {
		http.NotFound(w, request)
		return
	}
	w.Header().Set("Content-Type", assetTypes[path.Ext(name)])
	if request.PathValue("version") == assetVersion() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	_, _ = w.Write(content) // fails only if the browser has disconnected
}
