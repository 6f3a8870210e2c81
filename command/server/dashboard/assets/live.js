// Optional enhancements. Every page works without this script.
'use strict'

const page = document.body.dataset
const clockOffset = page.now ? Date.parse(page.now) - Date.now() : 0

const wording = new Intl.RelativeTimeFormat('en')
const units = [['day', 86400], ['hour', 3600], ['minute', 60]]

// Recent times read as "5 minutes ago", by the server's clock. The exact one stays as the tooltip.
function showTimes() {
  for (const time of document.querySelectorAll('time')) {
    time.title ||= time.textContent
    const seconds = (Date.parse(time.dateTime) - Date.now() - clockOffset) / 1000
    const [unit, length] = units.find(([, length]) => Math.abs(seconds) >= 0.98 * length) ?? []
    if (Math.abs(seconds) > 31 * 86400) time.textContent = time.title
    else time.textContent = unit ? wording.format(Math.round(seconds / length), unit) : 'just now'
  }
}

// Tells the reader when the page is out of date. It never reloads the page by itself.
async function checkForNews() {
  const news = document.getElementById('news')
  if (!news || document.hidden) return
  let message = 'The server cannot be reached, so this page may be out of date.'
  const reply = await fetch('pulse').catch(() => null)
  if (reply?.status === 401) {
    message = 'Your session has ended.'
  } else if (reply?.ok) {
    const { revision, open } = await reply.json()
    const badge = document.getElementById('open-events')
    badge.textContent = open.toLocaleString('en')
    badge.hidden = open === 0
    message = ''
    if (open !== Number(page.open)) message = 'Drift has changed since this page was loaded.'
    if (revision !== Number(page.revision)) message = 'The catalog has changed since this page was loaded.'
  }
  if (news.firstChild.textContent !== message) news.firstChild.textContent = message
  news.hidden = message === ''
}

function refresh() {
  showTimes()
  checkForNews()
}

showTimes()
setInterval(refresh, 30_000)
document.addEventListener('visibilitychange', refresh)

function closeMenus(except) {
  for (const menu of document.querySelectorAll('.menu[open]')) {
    if (menu.contains(except)) continue
    if (menu.contains(document.activeElement)) menu.querySelector('summary').focus()
    menu.open = false
  }
}

document.addEventListener('click', (event) => {
  closeMenus(event.target)
  // The second half of a double click would send a form again, or land on the next event's button once the page has loaded.
  if (event.detail > 1 && event.target.closest('form[method=post] button')) event.preventDefault()
})
document.addEventListener('keydown', (event) => {
  const search = document.querySelector('input[type=search]')
  if (event.key === 'Escape') closeMenus(null)
  if (event.key === '/' && search && !event.target.matches('input, textarea, select')) {
    event.preventDefault()
    search.focus()
  }
})

const tickAll = document.getElementById('tick-all')
if (tickAll) {
  tickAll.hidden = false
  tickAll.addEventListener('change', (event) => {
    for (const box of document.querySelectorAll('input[form=ticked]')) box.checked = event.target.checked
  })
}
