/**
 * Words that mean much the same across APIs, a group to a line or between semicolons. Japanese words are in the groups,
 * so that either language finds a document written in the other. A trade's own terms belong in `synonyms`.
 */
const SAME = `
repository, repo, リポジトリ; organization, organisation, org, 組織; pull request, pr, merge request, プルリクエスト, プルリク
configuration, config; information, info; application, app, アプリ; environment, env, 環境; directory, folder, dir, フォルダ
person, people; child, children; index, indices; statistics, stats, 統計; database, db, データベース; message, msg, メッセージ
transaction, txn; document, doc, 文書; specification, spec; authentication, auth, 認証; administrator, admin, 管理者
license, licence; catalog, catalogue; color, colour; favorite, favourite; email, e-mail, mail, メール; webhook, hook
telephone, phone, 電話; television, tv; variable, var, 変数; reference, ref; identifier, id; two-factor, 2fa, mfa
user, ユーザー, 利用者; member, メンバー; team, チーム; group, グループ; role, ロール, 役割; permission, 権限; account, アカウント
company, 会社; customer, 顧客; employee, 従業員, 社員; department, 部門, 部署; project, プロジェクト; task, タスク; issue, イシュー
comment, コメント; file, ファイル; image, 画像; tag, タグ; label, ラベル; branch, ブランチ; commit, コミット; release, リリース
order, 注文; product, 商品; price, 価格; invoice, 請求書; quotation, quote, 見積書, 見積; payment, 支払; refund, 返金
receipt, 領収書, レシート; expense, 経費; tax, 税; bank, 銀行; salary, 給与, 給料; bonus, 賞与, ボーナス; contract, 契約
inventory, stock, 在庫; address, 住所; notification, 通知; report, レポート; template, テンプレート; setting, 設定; history, 履歴
event, イベント; calendar, カレンダー; channel, チャンネル; record, レコード; review, レビュー; token, トークン; password, パスワード
status, ステータス; category, カテゴリ; balance, 残高; attendance, 勤怠; overtime, 残業; holiday, 休暇; approve, approval, 承認
create, 作成; update, 更新; delete, 削除; list, 一覧; get, 取得; search, 検索; send, 送信; upload, アップロード; download, ダウンロード
cancel, キャンセル, 取消; copy, コピー, 複製; move, 移動; merge, マージ; invite, invitation, 招待; export, エクスポート; import, インポート
`;

/** Words that are often, but not always, meant for each other. */
const NEAR = `
create, add, new, make, register, open; update, edit, change, modify, set, rename; delete, remove, erase, destroy, discard
get, retrieve, fetch, read, show, view; search, find, look up, query; start, begin, launch, trigger, run, execute, dispatch
stop, halt, cancel, abort, terminate, kill; pause, suspend; resume, continue, unpause; retry, rerun, redo, restart, resend
enable, activate, turn on; disable, deactivate, turn off; copy, duplicate, clone; send, post, deliver; upload, attach
download, export; approve, accept; reject, decline, deny, dismiss; block, ban; lock, freeze; restore, recover, undelete
subscribe, watch, follow; unsubscribe, unwatch, unfollow; save, store, keep; check, verify, validate, test; merge, combine
compare, diff, difference; transfer, move, hand over; reply, respond, answer; publish, release; sync, synchronize, refresh
user, person, member, account, profile, who; employee, staff, worker; customer, client, buyer; vendor, supplier, partner
company, organization, business, firm; team, group; permission, access, right, privilege, role; owner, author, creator
me, my, current user, authenticated user, self, myself; password, secret, credential, token; sign in, log in, login
image, picture, photo, logo, icon, avatar, poster, cover, thumbnail; video, clip; movie, film; song, track, music
file, document, attachment; comment, note, remark; message, chat, text; issue, ticket, bug, problem; task, todo, job
label, tag; category, genre, kind, type; review, feedback, opinion; rating, score; reaction, emoji; star, favorite, bookmark
latest, newest, recent, last, new; current, now; popular, trending, top; top, best, highest; similar, related, alike
recommend, suggest; next, upcoming, future; previous, prior; details, information, metadata; status, state
history, log, activity, timeline; statistics, metrics, analytics, usage; limit, quota; setting, configuration, preference, option
notification, alert, inbox; vulnerability, advisory, security; workflow, pipeline, ci, build; version, revision
invoice, bill; quotation, estimate; payment, charge; refund, reimburse; price, cost, fee; product, item, goods; order, purchase
salary, pay, wage, payroll; holiday, vacation, leave, time off; meeting, event, appointment; address, location
作成, 登録, 追加, 新規; 更新, 変更, 修正, 編集, 訂正; 削除, 消去, 破棄; 取得, 参照, 表示, 確認; 一覧, リスト; 送信, 送付
顧客, 取引先, 得意先; 会社, 企業, 法人, 事業所; 従業員, スタッフ, 職員; 申請, 届, 依頼; 書類, 文書, ファイル; 休暇, 休み, 休日
商品, 製品, 品目; 支払, 決済; 売上, 収入; 費用, 経費, 支出; 明細, 履歴; 集計, 合計, サマリ; 自分, ログインユーザー; 案件, プロジェクト
`;

const groups = (text: string) =>
  text
    .trim()
    .split(/[;\n]/)
    .map((group) => group.split(","));

export const VOCABULARY = [
  { groups: groups(SAME), likelihood: 0.95 },
  { groups: groups(NEAR), likelihood: 0.6 },
];
