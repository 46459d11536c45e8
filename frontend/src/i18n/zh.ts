/** Every message of the frontend. `t` takes only these keys, so none can lack a translation. */
export const zh = {
  Labels: "标签",
  Submit: "提交",
  Delete: "删除",
  "Look again": "重新查看",
  "Select text, then press a label's key.": "选中文字，再按标签的快捷键。",
  "Your batch was returned. Go over your answer once more.": "批次被退回，请重新检查你的标注。",
  "Spot check: correct what is wrong. Each change counts as an error.":
    "抽检：请改正错误，每处改动都计为一个错误。",
  "Adjudication: what both opinions share is marked. Pick the rest.":
    "仲裁：双方一致的部分已标出，请从分歧中选择。",
  "Opinion {number}": "意见 {number}",
  "This project does not allow overlapping entities.": "本项目不允许实体重叠。",
  "Not saved: the server cannot be reached. Try again.": "未保存：无法连接服务器，请重试。",
  "Not saved: you are signed out. Sign in again in another tab.":
    "未保存：登录已失效，请在另一个标签页重新登录。",
};
