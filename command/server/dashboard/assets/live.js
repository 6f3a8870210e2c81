// Optional enhancements. Every page works without this script.
'use strict'

const page = document.body.dataset
const clockOffset = page.now ? Date.parse(page.now) - Date.now() : 0

const wording = new Intl.RelativeTimeFormat('en')
const units = [['day', 86400], ['hour', 3600], ['minute', 60]]

const timesButton = document.getElementById('exact-times')
let exactTimes = false

// Recent times read as "5 minutes ago", by the server's clock, unless exact ones were asked for.
function showTimes() {
  for (const time of document.querySelectorAll('time')) {
    time.title ||= time.textContent
    const seconds = (Date.parse(time.dateTime) - Date.now() - clockOffset) / 1000
    const [unit, length] = units.find(([, length]) => Math.abs(seconds) >= 0.98 * length) ?? []
    if (exactTimes || Math.abs(seconds) > 31 * 86400) time.textContent = time.title
    else time.textContent = unit ? wording.format(Math.round(seconds / length), unit) : 'just now'
  }
  if (timesButton) {
    timesButton.hidden = !document.querySelector('time')
    timesButton.textContent = exactTimes ? 'Show relative times' : 'Show exact times'
  }
}

const news = document.getElementById('news')
let latestNews = ''
let dismissedNews = ''

// Tells the reader when the page is out of date. It never reloads the page by itself.
async function checkForNews() {
  if (!news || document.hidden) return
  let message = 'The server cannot be reached, so this page may be out of date.'
  const reply = await fetch('pulse').catch(() => null)
  latestNews = String(reply?.status)
  if (reply?.status === 401) {
    message = 'Your session has ended.'
  } else if (reply?.ok) {
    const { revision, open, drift } = await reply.json()
    const badge = document.getElementById('open-events')
    badge.textContent = open.toLocaleString('en')
    badge.hidden = open === 0
    latestNews = [revision, open, drift].join()
    message = ''
    const hasDriftChanged = open !== Number(page.open) || (page.drift && drift !== page.drift)
    if (hasDriftChanged) message = 'Drift has changed since this page was loaded.'
    if (revision !== Number(page.revision)) message = 'The catalog has changed since this page was loaded.'
  }
  if (news.firstChild.textContent !== message) news.firstChild.textContent = message
  news.hidden = message === '' || latestNews === dismissedNews
}

news?.querySelector('button').addEventListener('click', () => {
  dismissedNews = latestNews
  news.hidden = true
})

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
  if (event.target.matches('#exact-times, time:not(a time)')) {
    event.preventDefault() // the time may be in the summary of something that folds
    exactTimes = !exactTimes
    showTimes()
  }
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
