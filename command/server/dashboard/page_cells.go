package dashboard

import (
	"terrantula/command/backend/browse"
)

type cellsPage struct {
	browse.CellPage
	Pager pager
}

func listCells(v *visit) error {
	const pageSize, membersAtEachEnd = 12, 3
	offset, err := v.readNumber("offset")
	if err != nil {
		return err
	}
	cells, err := v.browse().Cells(v.Context(), offset, pageSize, membersAtEachEnd)
	if err != nil {
		return err
	}
	return v.render("cells", "Cells", cellsPage{cells, v.offsetPager(offset, pageSize, offset+pageSize < cells.Total)})
}
